import click

from gazeward_cli.options import json_option


@click.command()
@click.option("--trust", nargs=2, metavar="HOST KEY", help="Pin HOST's key, and let it subscribe.")
@click.option("--gaze", is_flag=True, help="With --trust: it may read gaze too, as an agent must.")
@click.option("--forget", metavar="HOST", help="Stop trusting HOST, and hang up on it.")
@json_option
def command(trust: tuple[str, str] | None, gaze: bool, forget: str | None, as_json: bool) -> None:
    """Pair machines for tcp:// endpoints.

    Prints this machine's public key, made on first use, and then those that it trusts. Each of two
    machines must trust the other. Write HOST as it stands in the endpoint.

    \b
    Examples:
      gazeward keys
      gazeward keys --trust 192.168.1.20 KEY
      gazeward keys --forget 192.168.1.20
    """
    if gaze and not trust:
        raise click.UsageError("--gaze goes with --trust HOST KEY.")
    import msgspec

    from gazeward_protocol.keys import Keyring

    keyring = Keyring()
    if trust:
        keyring.trust(*trust, gaze=gaze)
    others = [] if forget is None else keyring.forget(forget)
    if others:
        click.echo(f"Its key is still trusted as {', '.join(others)}.", err=True)
    if as_json:
        click.echo(msgspec.json.encode({"key": keyring.public_key, "trusted": keyring.peers()}))
        return
    click.echo(f"{keyring.public_key}  this machine")
    for host, peer in keyring.peers().items():
        click.echo(f"{peer.key}  {host} (may read events{' and gaze' if peer.gaze else ''})")
