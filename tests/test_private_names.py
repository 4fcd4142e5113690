"""Each private name of another library is used in one place. These tests tell when one has moved."""

import inspect

import pytensor


def test_the_expressions_of_pytest_for_k():
    from _pytest.mark.expression import Expression

    assert Expression.compile("a and not b").evaluate(lambda word, **_: word == "a")


def test_the_cache_files_of_numba(tmp_path):
    from numba.core.caching import IndexDataCacheFile

    file = IndexDataCacheFile(str(tmp_path), "name", "stamp")
    assert (file._index_name, file._source_stamp) == ("name.nbi", "stamp") and isinstance(
        file._dump(1), bytes
    )
    assert [*inspect.signature(file.save).parameters, *inspect.signature(file.load).parameters] == [
        "key",
        "data",
        "key",
    ]


def test_the_pass_managers_of_llvmlite():
    from llvmlite.binding import newpassmanagers

    assert "_dispose" in vars(newpassmanagers.NewPassManager)


def test_the_settings_of_pytensor():
    assert pytensor.config._config_var_dict["floatX"].val == pytensor.config.floatX
