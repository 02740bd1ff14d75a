v1:
  paths:
    /orders: {get: {x-preview: true, x-mcp: {name: orders}}}
    /changed: {get: {x-preview: true, x-mcp: {name: changed}}}
    /dropped: {get: {x-preview: true, x-mcp: {name: dropped}}}
    /ready: {get: {x-preview: true}}
