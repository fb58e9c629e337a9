main:
  type: ensemble agent
  contains: [booking, profile, rating]

booking:
  type: flow agent
  description: Books a table.
  args:
    guests: integer 1..8
    day: date
    seat: inside | outside | none
    dishes: string[] ..3, What to have ready
  steps:
    - label: ask
    - if: guests == None or day == None
      then:
        - bot: For how many, and when?
        - user
        - next: ask
    - if: guests > 4 and day >= "2027-01-01" and seat != outside
      then:
        - bot: That is the long table.
    - bot: A table for ${guests} on ${day}, with [${dishes}]?
    - user
    - if: the user claims "Yes"
      then:
        - bot: Booked.

profile:
  type: flow agent
  description: Keeps the address.
  args:
    - address: { street: string, city: string, "floor?": integer }
    - note
    - _visits: integer 0..
  remember: [address]
  steps:
    - call: whoami
    - bot: "[${whoami.result}] [${address.city}] [${address}] [${_visits}]"

rating:
  type: flow agent
  description: Takes a rating.
  args: { _stars: integer 1..5 }
  steps:
    - label: ask
    - bot: How many stars?
    - user
    - set: { _stars: _user_input }
    - if: _stars == None
      then:
        - next: ask
    - bot: ${_stars} stars.

bind:
  whoami: { user: _verified_user }
