import click


@click.command()
@click.argument("name", required=False)
@click.option("--anyone", is_flag=True, help="Verify whichever enrolled person is there.")
@click.option("--nobody", is_flag=True, help="Verify nobody until told otherwise.")
@click.option("--forgive", is_flag=True, help="Forget the failed tries that raise the threshold.")
def command(name: str | None, anyone: bool, nobody: bool, forgive: bool) -> None:
    """Tell the running agent whom to verify next. It drops all evidence.

    The choice outlasts a restart. A name that is not enrolled is an error, and changes nothing.
    By itself, --forgive keeps both the choice and the evidence.

    \b
    Examples:
      gazeward expect ada
      gazeward expect --anyone
      gazeward expect --nobody
      gazeward expect ada --forgive
    """
    choices = (name is not None) + anyone + nobody
    if choices > 1 or not (choices or forgive):
        raise click.UsageError("Give either NAME, --anyone or --nobody, or --forgive by itself.")
    from gazeward_protocol.events import Choice
    from gazeward_protocol.transport import control

    if choices:
        control.expect(name, anyone=anyone, forgive=forgive)
        click.echo(f"The agent now expects {Choice(name, anyone)}.")
    else:
        control.forgive()
    if forgive:
        click.echo("Earlier tries no longer count.")
