"""Whether the installed services run."""

from collections.abc import Iterator

from gazeward_cli.doctor.finding import Finding
from gazeward_cli.services import has_services, manager


def service_findings() -> Iterator[Finding]:
    names = manager.installed()
    for name in names:
        unit = manager.unit_file(name).name
        if manager.is_running(name):
            yield Finding("services", "ok", f"{unit} is running.")
        else:
            remedy = f"See `journalctl --user -u {unit}`, then `systemctl --user start {unit}`."
            yield Finding("services", "fail", f"{unit} is installed, but not running.", remedy)
    if "lock" not in names and has_services():
        remedy = (
            "For one, run `gazeward service install --lock`. Without an EyeLink route, "
            "add --bridge lsl or --bridge none."
        )
        yield Finding("services", "skip", "No service locks the screen.", remedy)
