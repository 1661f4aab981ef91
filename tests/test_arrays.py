from concurrent.futures import ThreadPoolExecutor

import pytest

from dejacheck.arrays import one_blas_thread


def blas_threads():
    return max((each["num_threads"] for each in one_blas_thread._blas.info()), default=1)


def test_blas_is_limited_and_freed_whichever_threads_come_and_go():
    if (usual := blas_threads()) == 1:
        pytest.skip("BLAS has one thread here")
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        for first, last in ((one, other), (one, one), (other, one), (other, other)):
            first.submit(one_blas_thread.__enter__).result()
            inside = blas_threads()
            last.submit(one_blas_thread.__exit__).result()
            assert (inside, blas_threads()) == (1, usual)
