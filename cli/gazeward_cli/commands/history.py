import click
import msgspec

from gazeward_cli.options import json_option


@click.command()
@click.option("--since", metavar="WHEN", help="Such as 8h, 3d, today, 14:30 or 2026-03-01.")
@click.option("--csv", "as_csv", is_flag=True, help="A table for a spreadsheet.")
@json_option
def command(since: str | None, as_csv: bool, as_json: bool) -> None:
    """Show who was at this seat and when, and what was changed.

    A person is named from when they were first verified in a sitting until they last were, with
    the share of that time for which they were. The latest interval may lack up to 30 s.

    \b
    Examples:
      gazeward history --since today
      gazeward history --since 2026-03-01 --csv > march.csv
    """
    from gazeward_cli.history.rows import as_lines, as_record, write_csv
    from gazeward_cli.history.since import history_since
    from gazeward_protocol.home import Home

    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    rows, warnings = history_since(Home.locate(), since)
    if as_csv:
        # Redirected on Windows, stdout has a code page that lacks most of the world's names.
        write_csv(rows, out := click.open_file("-", "w", encoding="utf-8"))
        out.flush()
    else:
        for line in map(msgspec.json.encode, map(as_record, rows)) if as_json else as_lines(rows):
            click.echo(line)
    for warning in warnings:
        click.echo(warning, err=True)
    if not rows:
        period = "yet" if since is None else "for that period"
        click.echo(f"The log holds nothing {period}: `gazeward agent` writes it.", err=True)
