"""Sockets, and the messages that cross them."""
