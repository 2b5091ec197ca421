"""Clients of the preview's server."""


def route(url, path):
    """One of the server's addresses, with the token of the page's."""
    return url.replace("/?", f"/{path}?")
