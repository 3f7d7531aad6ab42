"""The SQL engines that a job reaches without Spark: Athena, and database servers."""

from __future__ import annotations

from typing import Any

from lineage.analysis.frames.expressions import Literal
from lineage.analysis.frames.frame import Frame
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.naming import Server
from lineage.analysis.sql.session import Session


def athena(run: Interpreter, database: Any = None) -> Session:
    """Each of Athena's statements names its own database."""
    session = run.shared(_athena)
    session.database = "default" if database is None else run.text(database)
    return session


def on_server(run: Interpreter, server: Server) -> Session:
    """All of a job's connections to one database share a session, and so its temporary tables."""
    return run.shared(_sessions).setdefault(server, Session(run.workspace, server=server))


def redshift(run: Interpreter, cluster: Any, database: Any) -> Session:
    """By the name of a cluster or a serverless workgroup."""
    region = run.workspace.bundle.region or "{region}"
    host = f"{run.text(cluster)}.{region}" if cluster else ""
    return on_server(run, Server.at(host, "redshift", run.text(database) if database else "", "cluster"))


def execute(run: Interpreter, session: Session, sql: Any, values: Any = None) -> Frame:
    """Runs whatever the job hands over as SQL. The engine may refuse it, so the job's handlers count too."""
    run.doubts += 1
    return session.run(run.text(sql), run.span, [Literal("?", carried=run.data_in(values))])


def _athena(run: Interpreter) -> Session:
    return Session(run.workspace, "athena")


def _sessions(_: Interpreter) -> dict[Server, Session]:
    return {}
