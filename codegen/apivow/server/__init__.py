"""The HTTP server: uvicorn, with the limits that an open port needs."""
