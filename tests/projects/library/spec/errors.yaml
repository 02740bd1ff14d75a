http:
  missing_token: {status: 401, description: There is no library card.}
  missing_scope: {status: 403, description: The card does not allow this.}
  no_such_book: {status: 404, description: No book has this id.}
  on_loan: {status: 409, description: The book is already lent.}
stream:
  closing_time: {description: The library has closed.}
