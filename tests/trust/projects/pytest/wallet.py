class Wallet:
    def __init__(self) -> None:
        self.balance = 0

    def deposit(self, amount: int) -> None:
        total = self.balance + amount
        print("paid in", amount)
        self.balance = total
