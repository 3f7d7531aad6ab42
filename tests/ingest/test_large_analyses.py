"""Large analyses take turns, and ordinary ones do not wait for them."""

import threading

from lineage.analysis.bundle import Bundle, Job
from lineage.ingest import large_analyses
from lineage.ingest.jobs.lookups import InMemoryFiles
from lineage.ingest.large_analyses import TurnTakingAnalyser
from tests.aws.account import HEADER


class Script(InMemoryFiles):
    def table(self, *_):
        return None

    table_at = table


def test_a_large_analysis_waits_without_a_process_until_the_other_job_is_stored(monkeypatch, settings, tmp_path):
    settings.HEADWATER_HOME, script = tmp_path, "s3://code/job.py"
    files = Script({script: f'{HEADER}spark.table("raw.a").write.saveAsTable("clean.a")'})
    bundle, waiting, found = Bundle(Job("load", script), files), threading.Event(), []

    class Second(TurnTakingAnalyser):
        def _take_turn(self, operation):
            if self._child is None:
                waiting.set()
            super()._take_turn(operation)

    with TurnTakingAnalyser() as first, Second() as second:
        with monkeypatch.context() as patch:
            patch.setattr(large_analyses, "_resident_mb", lambda _: 1000)
            expected = first.analyse(bundle)
        assert expected.report.writes == ("clean.a",)
        assert second.analyse(bundle) == expected and not waiting.is_set()

        monkeypatch.setattr(large_analyses, "LARGE_MB", 1)
        thread = threading.Thread(target=lambda: found.append(second.analyse(bundle)))
        thread.start()
        assert waiting.wait(120) and not found
        first.end_turn()
        thread.join()
        assert found == [expected] and first._child is None
