from support.buses import desktop  # noqa: F401
from support.desktop import ada, systemctl  # noqa: F401
