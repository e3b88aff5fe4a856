from retro_env.training.cli.output import print_table


def test_names_stay_text(capsys):
    print_table(["[b]name"], [["[/red] :smile: \x1b[2J"]], title="[i]title")
    shown = capsys.readouterr().out
    assert all(text in shown for text in ["[b]name", "[i]title", "[/red] :smile: \\x1b[2J"])
