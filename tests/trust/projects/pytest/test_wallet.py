from threading import Thread

from wallet import Wallet


def test_two_deposits() -> None:
    wallet = Wallet()
    threads = [Thread(target=wallet.deposit, args=[10]) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert wallet.balance == 20
