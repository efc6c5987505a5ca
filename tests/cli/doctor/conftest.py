from support.desktop import ada, systemctl  # noqa: F401
