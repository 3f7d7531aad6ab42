"""`headwater scan` shares a large scan with further processes."""

import pytest

from appliance.scan_processes import JOBS_FOR_EACH


@pytest.mark.slow
def test_two_processes_share_a_scan_on_sqlite_and_leave_nothing_for_the_next(headwater, account, gateway):
    jobs = 2 * JOBS_FOR_EACH
    account.table("raw.orders", "id amount")
    for number in range(jobs):  # the first half read what the second half write
        source = (
            f'spark.read.parquet("s3://lake/{jobs - 1 - number}")' if number < jobs / 2 else 'spark.table("raw.orders")'
        )
        account.job(f"job_{number:02}", f'{source}.write.parquet("s3://lake/{number}")')
    gateway.calls.clear()
    done = headwater(*account.scan_arguments)
    assert f"{jobs} analysed, 0 unchanged, 0 failed" in done.stdout and "locked" not in done.stderr
    assert len(gateway.made("GetJobs")) == 2  # once by each process
    assert all(f"job_{number:02}: 3 edges, 0 gaps" in done.stdout for number in range(jobs))
    assert f"0 analysed, {jobs} unchanged" in headwater(*account.scan_arguments).stdout
