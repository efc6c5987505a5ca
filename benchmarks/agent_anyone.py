"""What `--anyone` costs as more people are enrolled, and whether the guard still knows each."""

import shutil

from _agent import as_live, cpu_s, enrolled_home, report, resident_mb, running_agent
from _data import DATA

from gazeward_agent.store import Store
from gazeward_bridge.files import read_recording
from gazeward_protocol import Publisher, Reason, State, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.transport import control

COUNTS = 1, 20, 100
PLAYED_S = 10


def play(recording):
    """The agent's events."""
    with Subscriber(every_event=True) as app, Publisher(lossless=True) as bridge:
        bridge.wait_for_subscriber(60)
        heard, events = iter(app), []
        next(heard)
        bridge.send(recording)
        for event in heard:
            if event.stream_id == recording.stream.stream_id:
                events.append(event)
                if event.stream_s >= PLAYED_S - 0.5:
                    break
        return events


def excerpt(path):
    return as_live(path)[17_313 : 17_313 + PLAYED_S * 1000]


def measure(files, folder):
    shutil.rmtree(folder / "cache", ignore_errors=True)
    for start in ("first start", "later start"):
        with running_agent(whom="--anyone") as (agent, _):
            control.forgive()  # which is answered once everyone has been read
            report(f"  {start}", f"{cpu_s(agent):.1f} s of CPU")
    with running_agent(whom="--anyone") as (agent, _):
        control.forgive()
        before_s = cpu_s(agent)
        control.expect(anyone=True)
        report("  expect --anyone", f"{cpu_s(agent) - before_s:.2f} s of CPU")
        sample, before_s = files[:: max(len(files) // 20, 1)], cpu_s(agent)
        for path in sample:
            play(excerpt(path.with_name(path.name.replace("_S1_", "_S2_"))))
        share = (cpu_s(agent) - before_s) / (len(sample) * PLAYED_S)
        report("  running", f"{share:.1%} of a core, {resident_mb(agent):.0f} MB")
        heard = [play(excerpt(path)) for path in sample]
        refused = sum(
            events[-1].reason is Reason.ENROLMENT_REPLAYED
            and all(event.state is not State.VERIFIED for event in events)
            for events in heard
        )
        report("  enrolments refused as playbacks", f"{refused} of {len(sample)}")


def main():
    sessions = sorted((DATA / "gazebase").glob("S_*_S1_TEX.csv*"))
    files = list({path.name[3:6]: path for path in sessions}.values())
    for count in COUNTS:
        with enrolled_home() as folder:
            store = Store(Home.locate())
            store.remove("ada")
            for path in files[:count]:
                store.create(path.name[3:6], [read_recording(path)])
            print(f"{len(store.names())} enrolled, on a minute of one eye each")
            measure(files[:count], folder)


if __name__ == "__main__":
    main()
