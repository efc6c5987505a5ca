"""Why no samples come from an EyeLink, and what to do about it."""

from gazeward_protocol.errors import GazewardError


class NoRouteError(GazewardError):
    def __init__(self) -> None:
        super().__init__(
            "Choose how to reach the tracker, since the wrong route can cost an experiment its "
            "data. Set route under [bridge.eyelink] in the configuration to:\n"
            '  "own"     no experiment uses the tracker while the bridge runs\n'
            '  "listen"  the experiment runs on another computer\n'
            '  "shared"  the experiment runs on this computer, and opens it with connect_mode=3\n'
            "Or give --ROUTE to `bridge eyelink`, or --bridge eyelink-ROUTE to `service install`. "
            "docs/guide.md describes each, and how an experiment can feed gazeward itself."
        )


class PortInUseError(GazewardError):
    def __init__(self) -> None:
        super().__init__(
            "pylink cannot open a UDP port: 4000 to 4010 are in use, or this computer has no "
            "network. Close other EyeLink programs, or run the bridge on a second computer."
        )


class LinkError(GazewardError):
    """The link is not usable now, but may be later."""


class NoTrackerError(LinkError):
    def __init__(self, address: str) -> None:
        super().__init__(
            f"No tracker answers at {address}. Start the Host PC's software, check the cable and "
            "this computer's address on that network, or set address under [bridge.eyelink]."
        )


class NoExperimentError(LinkError):
    """Usual between experiments, so it is always waited out."""


class TrackerBusyError(LinkError):
    def __init__(self) -> None:
        super().__init__(
            "The tracker is in use, and taking it would end that recording. If the program that "
            "holds it has crashed, run `gazeward bridge eyelink --own --force` once."
        )
