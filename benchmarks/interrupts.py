"""How long a Jupyter kernel takes to stop a long run after the stop button.

Run: python benchmarks/interrupts.py
"""

import time

from jupyter_client.manager import start_new_kernel

RUNS = {
    "A tournament": "ipd.tournament(ipd.TWELVE, turns=10**7, noise=0.05, n_jobs=1)",
    "The same on workers": "ipd.tournament(ipd.TWELVE, turns=10**7, noise=0.05, n_jobs=2)",
    "A Python rule": "ipd.tournament(ipd.from_function(lambda own, other: 'C'), 'Scout', turns=10**7)",
    "A large committee": "ipd.learn_opponent('FS', ipd.Committee(window=8, size=5000), turns=10_000)",
    "Modelling on workers": "ipd.model_opponents(ipd.TWELVE, 'mixture', repetitions=1000, n_jobs=2)",
    "Fixation": "ipd.fixation('TFT', 'AllD', 1000, noise=0.05, n_jobs=1)",
    "The bootstrap": "ipd.strategy_shares(ipd.simulate_subjects({'TFT': 1}, 3000), bootstrap=100_000)",
    "Prediction": "ipd.predict_moves(ipd.simulate_subjects({'TFT': 1}, 10_000), 'pooled')",
}
HEAD_START = 5  # seconds, for a run to get going


def main() -> None:
    manager, client = start_new_kernel()
    try:
        for label, code in RUNS.items():
            client.execute(f"import ipd_core as ipd; {code}", stop_on_error=False)
            time.sleep(HEAD_START)
            start = time.perf_counter()
            manager.interrupt_kernel()
            ending = client.get_shell_msg(timeout=60)["content"].get("ename", "no interrupt")
            print(f"{label}: {ending} after {time.perf_counter() - start:.2f} s", flush=True)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


if __name__ == "__main__":
    main()
