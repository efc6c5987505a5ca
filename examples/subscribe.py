"""Show Ada's records only while she is at the tracker."""

from gazeward_protocol import State, Subscriber

shown = None
with Subscriber() as identity:
    for event in identity:  # `offline` if the agent dies, so this never sticks on "show"
        show = event.state is State.VERIFIED and event.user == "ada"
        if show != shown:
            print("show" if (shown := show) else "hide", flush=True)
