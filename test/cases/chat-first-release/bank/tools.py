"""A bank's back end, kept in memory. Replace each body with a call to the real one."""

from decimal import Decimal, InvalidOperation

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
calls_requested = []


def check_code(number, code):
    """Signs a customer in. Three wrong codes in a row lock the number, over all conversations."""
    number = str(number)
    if number not in CUSTOMERS or wrong_codes.get(number, 0) >= MOST_WRONG_CODES:
        return [{"status": "error"}]
    if CUSTOMERS[number]["code"] != str(code):
        wrong_codes[number] = wrong_codes.get(number, 0) + 1
        return [{"status": "error"}]
    wrong_codes.pop(number, None)
    return [{"arg": "customer", "value": number}]


def read_account(customer):
    """The balance and the recent payments."""
    account = CUSTOMERS[customer]
    return [
        {"arg": "balance", "value": _dollars(account["balance"])},
        {"arg": "payments", "value": "; ".join(account["payments"])},
    ]


def check_transfer(customer, payee, amount):
    """Says why a transfer cannot be made, or else how to read it out."""
    obstacle = _obstacle(CUSTOMERS[customer], payee, amount)
    if obstacle:
        return [{"bot": obstacle}, {"status": "error"}]
    return [{"arg": "summary", "value": f"{_dollars(_amount(amount))} to {payee}"}]


def send_transfer(customer, payee, amount):
    """Moves the money. It checks again, since the balance may have changed while the customer was asked."""
    account = CUSTOMERS[customer]
    obstacle = _obstacle(account, payee, amount)
    if obstacle:
        return [{"bot": obstacle}]
    account["balance"] -= _amount(amount)
    account["payments"].append(f"today, {payee}, {_dollars(_amount(amount))}")
    return [{"bot": f"Sent. Your balance is now {_dollars(account['balance'])}."}]


def block_card(customer):
    """Blocks the card and orders a new one."""
    CUSTOMERS[customer]["is_blocked"] = True
    return [{"arg": "digits", "value": CUSTOMERS[customer]["card"]}]


def quote_loan(dollars: float, months: int):
    """The monthly payment of a personal loan of 500 to 25,000 dollars, over 6 to 60 months."""
    if not (500 <= dollars <= 25000 and 6 <= months <= 60):
        print("No offer: a loan is 500 to 25,000 dollars, over 6 to 60 months.")
        return
    rate = YEARLY_RATE / 12
    print(f"{_dollars(dollars * rate / (1 - (1 + rate) ** -months))} a month, at {YEARLY_RATE:.1%} a year.")


def request_call(customer, message):
    """Puts the customer in the queue for a person."""
    if customer is None:
        return [{"bot": "Please ring the number on the back of your card, and a colleague will help you."}]
    calls_requested.append((customer, message))
    return [{"bot": f"A colleague will call you today. Your reference is C-{len(calls_requested)}."}]


def _obstacle(account, payee, written):
    amount = _amount(written)
    if str(payee).lower() not in account["payees"]:
        return f"I can only pay your saved payees: {', '.join(account['payees'])}."
    if amount is None or not 0 < amount <= MOST_PER_TRANSFER:
        return f"I can send from $0.01 to {_dollars(MOST_PER_TRANSFER)}, in whole cents."
    if amount > account["balance"]:
        return f"Your balance is only {_dollars(account['balance'])}."
    return None


def _amount(written):
    """Nothing unless it is a whole number of cents. A comma is refused, since it may mark either cents or thousands."""
    try:
        amount = Decimal(str(written).removeprefix("$"))
        return amount if amount == round(amount, 2) else None
    except InvalidOperation:
        return None


def _dollars(amount):
    return f"${amount:,.2f}"
