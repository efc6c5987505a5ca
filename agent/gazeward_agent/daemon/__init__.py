"""The daemon: the core, with sockets, a clock and a lease around it."""
