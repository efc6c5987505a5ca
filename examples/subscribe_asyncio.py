"""Run a task only while Ada is at the tracker, and cancel it when she is not."""

import asyncio

from gazeward_protocol import State, Subscriber


async def show_records() -> None:
    print("show", flush=True)
    try:
        await asyncio.Event().wait()  # the app's own work goes here
    finally:
        print("hide", flush=True)


async def main() -> None:
    task = None
    async with Subscriber() as identity:
        async for event in identity:
            if event.state is State.VERIFIED and event.user == "ada":
                task = task or asyncio.create_task(show_records())
            elif task:
                task.cancel()
                task = None


asyncio.run(main())
