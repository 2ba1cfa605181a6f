import sqlalchemy as sa

from auditor.history.database import overview
from tests.support.writers import shards


def test_sqlite_finds_runs_of_some_splits_without_searching_the_history(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    asked = []
    with lab.database.read() as connection:
        sa.event.listen(connection, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
        overview.datasets(connection)
        [(query, values)] = [each for each in asked if "max(runs.id)" in each[0]]
        plan = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}", values).all()
    assert "partial_runs" in str(plan)
