"""A bank's back end, kept in memory. Replace each body with a call to the real one."""

from decimal import Decimal

MOST_PER_TRANSFER = 2000
MOST_WRONG_CODES = 3
YEARLY_RATE = 0.072

CUSTOMERS = {
    "1001": {
        "code": "4826",
        "balance": Decimal("1250.00"),
        "card": "7314",
        "payees": ["landlord", "savings"],
        "payments": ["3 May, grocer, $54.20", "5 May, railway, $18.00", "9 May, grocer, $31.75"],
    },
}
wrong_codes = {}
tickets = {}


def check_code(number: str, code: str):
    """Fails unless the code is the customer's. Three wrong codes in a row lock the number, over all conversations."""
    if number not in CUSTOMERS or wrong_codes.get(number, 0) >= MOST_WRONG_CODES:
        return [{"status": "error"}]
    if CUSTOMERS[number]["code"] != code:
        wrong_codes[number] = wrong_codes.get(number, 0) + 1
        return [{"status": "error"}]
    wrong_codes.pop(number, None)


def read_account(customer: str):
    """The balance, the card's last digits, the payees and the recent payments.
    @readonly
    """
    account = CUSTOMERS[customer]
    return {
        "balance": _dollars(account["balance"]),
        "card": account["card"],
        "payees": account["payees"],
        "payments": "; ".join(account["payments"]),
    }


def find_payee(customer: str, name: str):
    """The saved payee of that name. If there is none, it tells the customer and fails.
    @readonly
    """
    payees = CUSTOMERS[customer]["payees"]
    payee = name.strip().lower().removeprefix("my ")
    if payee not in payees:
        return [{"bot": f"I can only pay your saved payees: {' and '.join(payees)}."}, {"status": "error"}]
    return {"payee": payee}


def check_amount(customer: str, amount: float):
    """How to read an amount out. If it cannot be sent, it tells the customer why and fails.
    @readonly
    """
    obstacle = _obstacle(CUSTOMERS[customer], Decimal(str(amount)))
    return [{"bot": obstacle}, {"status": "error"}] if obstacle else {"dollars": _dollars(amount)}


def send_transfer(customer: str, payee: str, amount: float):
    """Moves the money. It checks again, since the balance may have changed while the customer was asked."""
    account, dollars = CUSTOMERS[customer], Decimal(str(amount))
    obstacle = _obstacle(account, dollars)
    if obstacle:
        return f"{obstacle} I have not sent that."
    account["balance"] -= dollars
    account["payments"].append(f"today, {payee}, {_dollars(dollars)}")
    return f"Sent. Your balance is now {_dollars(account['balance'])}."


def block_card(customer: str):
    """Blocks the card and orders a new one."""
    CUSTOMERS[customer]["is_blocked"] = True


def quote_loan(dollars: float, months: int):
    """The monthly payment and total cost of a personal loan of 500 to 25,000 dollars, over 6 to 60 months.
    @readonly
    """
    if not (500 <= dollars <= 25000 and 6 <= months <= 60):
        print("No offer: a loan is 500 to 25,000 dollars, over 6 to 60 months.")
        return
    rate = YEARLY_RATE / 12
    payment = round(dollars * rate / (1 - (1 + rate) ** -months), 2)
    total = payment * months
    print(f"{_dollars(payment)} a month, at {YEARLY_RATE:.1%} a year.")
    print(f"That is {_dollars(total)} in all, of which {_dollars(total - dollars)} is interest.")


def open_ticket(conversation: str, reason: str, transcript: list[dict], message: str | None = None):
    """Queues the conversation for a person, who answers through the server's API. Each later message updates the ticket."""
    tickets[conversation] = (reason, transcript)


def _obstacle(account, dollars):
    if not 0 < dollars <= MOST_PER_TRANSFER or dollars != round(dollars, 2):
        return f"I can send from $0.01 to {_dollars(MOST_PER_TRANSFER)}, in whole cents."
    if dollars > account["balance"]:
        return f"Your balance is only {_dollars(account['balance'])}."
    return None


def _dollars(amount):
    return f"${amount:,.2f}"
