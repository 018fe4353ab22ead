"""Starts a Loadbay server, and gives Google's clients that talk only to it."""

from loadbay.server import Server, executable, serve

__all__ = ["Server", "executable", "serve"]
