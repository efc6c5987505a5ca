from support.buses import desktop  # noqa: F401
from support.desktop import recorder, systemctl  # noqa: F401
from support.lock_bench import bench, programs, told  # noqa: F401
