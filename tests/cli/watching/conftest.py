from support.desktop import recorder, systemctl  # noqa: F401
