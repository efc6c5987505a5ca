import click


@click.command()
@click.argument("name", required=False)
@click.option("--nobody", is_flag=True, help="Verify nobody until told otherwise.")
def command(name: str | None, nobody: bool) -> None:
    """Tell the running agent whom to verify next. It drops all evidence.

    A name that is not enrolled is an error, and changes nothing.

    \b
    Examples:
      gazeward expect ada
      gazeward expect --nobody
    """
    if nobody == (name is not None):
        raise click.UsageError("Give either NAME or --nobody.")
    from gazeward_protocol.control import expect

    expect(name)
    click.echo(f"The agent now expects {name or 'nobody'}.")
