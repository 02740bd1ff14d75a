v1:
  paths:
    /orders:
      get:
        x-owner: {team: a, room: 1}
        responses: {204: {description: Done}}
