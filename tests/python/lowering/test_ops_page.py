from lowering import ops_page


def test_the_table_of_ops_is_up_to_date():
    advice = "run `PYTHONPATH=python python tests/python/lowering/ops_page.py`"
    assert ops_page.PAGE.read_text() == ops_page.page(), advice
