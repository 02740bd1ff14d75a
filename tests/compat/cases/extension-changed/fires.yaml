v1:
  paths:
    /orders:
      get:
        x-owner: {team: a, room: true}
        responses: {204: {description: Done}}
