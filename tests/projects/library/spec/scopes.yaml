scopes:
  read: {default: true, description: See the books.}
  write: {description: Add books.}
  lend: {description: Lend books.}
