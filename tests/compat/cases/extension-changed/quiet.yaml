v1:
  paths:
    /orders:
      get:
        x-owner: {room: 1, team: a}
        responses: {204: {description: Done}}
