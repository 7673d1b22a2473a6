import json


def test_it_changes_the_answers_until_it_is_reset(invoke, samples, store):
    def answers():
        return invoke("identify", samples / "test", "--db", store, "--json").stdout

    bundled = answers()
    done = invoke("calibrate", samples / "test", "--db", store)
    assert done.exit_code == 0 and "on 9 recordings" in done.stdout and "Strangers in" in done.stdout
    assert answers() != bundled
    assert invoke("calibrate", "--reset", "--db", store).exit_code == 0
    assert answers() == bundled


def test_json_gives_the_rates_before_and_after(invoke, samples, store):
    result = json.loads(invoke("calibrate", samples / "enroll", "--db", store, "--json").stdout)
    assert (result["split"], result["before"]["named"], result["after"]["misnamed"]) == ("by file", 1, 0)


def test_it_needs_a_store_and_one_thing_to_do(invoke, samples, tmp_path):
    for arguments, code in (([samples / "test"], 1), (["--reset"], 1), ([], 2), ([samples / "test", "--reset"], 2)):
        assert invoke("calibrate", *arguments, "--db", tmp_path / "none.db").exit_code == code
    assert not list(tmp_path.iterdir())
