import multiprocessing

from infoatoms.pipeline.workers import worker_pool


def test_users_code_can_start_processes_of_its_own_in_a_worker():
    def exit_code_of_a_child():
        child = multiprocessing.Process(target=print)
        child.start()
        child.join()
        return child.exitcode

    with worker_pool(1) as pool:
        assert pool.submit(exit_code_of_a_child).result() == 0
