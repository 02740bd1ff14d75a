"""Voice calls and speech. `calls` starts a call, and `call_supervisor` sees it through."""
