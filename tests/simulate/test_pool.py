"""The pool of processes. Each study sleeps for long enough to move to it."""

import os
import textwrap

import pytest

HELPERS = """
import importlib, multiprocessing, os, pathlib, signal
from robreg_core import simulate as sim

sys.dont_write_bytecode = True
caller = os.getpid()

def write(name, source):
    pathlib.Path(name).write_text(source)
    importlib.invalidate_caches()

def in_workers(function, **options):
    '''The distinct values of `function()` in other processes.'''
    def procedure(a):
        time.sleep(0.01)
        return [os.getpid(), function()]

    study = sim.run(sim.Design(5, (0,)), procedure, n_replications=80, workers=2, **options)
    pids, values = study.outcomes["estimate"].T
    print(*np.unique(values[pids != os.getpid()]).astype(int), flush=True)
"""


@pytest.fixture
def lines(run_script):
    return lambda source: run_script(HELPERS + textwrap.dedent(source)).splitlines()


def test_workers_run_the_code_that_the_caller_has_in_memory(lines):
    assert lines("""
        source = "def answer():\\n    return VALUE\\nVALUE = "
        write("methods.py", source + "1")
        import methods
        in_workers(methods.answer)
        write("methods.py", source + "200")
        in_workers(methods.answer)
        importlib.reload(methods)
        in_workers(methods.answer)
        methods.VALUE = 7
        in_workers(lambda: methods.answer())
    """) == ["1", "1", "200", "7"]


def test_a_lasting_executor_runs_reloaded_code(lines):
    assert lines("""
        import loky
        executor = loky.ProcessPoolExecutor(1)
        write("methods.py", "")
        import methods
        for value in (1, 200):
            write("methods.py", f"def answer():\\n    return {value}")
            in_workers(importlib.reload(methods).answer, executor=executor)
    """) == ["1", "200"]


def test_a_module_that_cannot_be_sent_is_imported(lines):
    assert lines("""
        write("methods.py", "import threading\\nLOCK = threading.Lock()\\n"
              "def answer():\\n    with LOCK:\\n        return 4")
        import methods
        in_workers(methods.answer)
    """) == ["4"]


def test_workers_have_the_present_path_folder_and_environment(lines):
    assert lines("""
        in_workers(lambda: 1)
        os.makedirs("here/extra")
        os.chdir("here")
        sys.path += ["", os.path.abspath("extra")]
        os.environ["ONES"] = "3"
        write("hundreds.py", "VALUE = 100")
        write("extra/tens.py", "VALUE = 20")

        def total():
            import hundreds, tens
            return hundreds.VALUE + tens.VALUE + int(os.environ["ONES"])

        in_workers(total)
        print(len(multiprocessing.active_children()))
    """) == ["1", "123", "0"]


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_study_runs_and_ends_in_a_child_process(lines):
    in_pool, in_process, here = lines("""
        def study(workers):
            slow = lambda a: time.sleep(0.01) or a[0]
            done = sim.run(sim.Design(5, (0,)), slow, n_replications=70, rng=1, workers=workers)
            print(done.mean_estimate, flush=True)

        context = multiprocessing.get_context("fork")
        with context.Pool(1) as pool:
            pool.apply(study, [2])
        child = context.Process(target=study, args=[2])
        child.start()
        child.join()
        study(1)
    """)
    assert in_pool == in_process == here


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs affinity masks")
@pytest.mark.parametrize(("name", "value"), [("OMP_PROC_BIND", "true"), ("OMP_PLACES", "threads")])
def test_openmp_binding_pins_neither_the_caller_nor_the_workers(lines, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert lines("""
        print(len(os.sched_getaffinity(0)))
        in_workers(lambda: len(os.sched_getaffinity(0)))
    """) == 2 * [str(len(os.sched_getaffinity(0)))]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_interrupt_ends_the_workers_and_frees_the_checkpoint(lines):
    assert lines("""
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def hangs_once():
            if os.getpid() != caller and not os.path.exists("resumed"):
                try:
                    os.mkdir("interrupted")
                    os.kill(caller, signal.SIGINT)
                finally:
                    time.sleep(1000)
            return 5

        try:
            in_workers(hangs_once, checkpoint="study.jsonl")
        except KeyboardInterrupt:
            print(len(multiprocessing.active_children()), *pathlib.Path().glob("*.lock"))
        os.mkdir("resumed")
        in_workers(hangs_once)
    """) == ["0", "5"]


def test_a_scripts_cached_functions_reach_the_workers_and_stay_cached(lines):
    answer, local, fills = lines("""
        import functools

        @functools.cache
        def factorial(n):
            if n == 0:
                with open("fills", "a") as file:
                    file.write("x")
            return n * factorial(n - 1) if n else 1

        def doubler():
            return functools.lru_cache(4)(lambda n: 2 * n)

        in_workers(lambda: factorial(5))
        in_workers(functools.partial(doubler(), 4))
        print(len(pathlib.Path("fills").read_text()))
    """)
    assert (answer, local) == ("120", "8")
    assert int(fills) <= 3  # The caller and two workers.
