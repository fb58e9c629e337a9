defaults:
  real_tools: [whoami]

tests:
  - name: asks again for a value that does not fit, with the reason
    turns:
      - user: A table for twelve on 30 February
        model:
          booking: { data: { guests: 12, day: "2027-02-30" } }
        bot:
          - I cannot take "12" for the guests. It must be a whole number of at least 1 and at most 8.
          - I cannot take "2027-02-30" for the day. It must be a date that exists, with its day, month and year.
          - For how many, and when?
        expect:
          requests:
            main: { system: { contains: ['"maximum": 8', What to have ready, The date and time are now] } }
      - user: Six, on 4 March, on the roof
        model:
          booking: { data: { guests: "6", day: 4 March 2027, seat: roof } }
        bot: { contains: "It must be inside, outside or none." }
    expect:
      args: { booking.guests: 6, booking.day: "2027-03-04", booking.seat: null }

  - name: keeps a list as a list, and writes it out
    turns:
      - user: Two on 4 March, anywhere, with soup, fish and cake
        model:
          booking: { data: { guests: 2, day: "2027-03-04", seat: none, dishes: [soup, fish, cake] } }
        bot: A table for 2 on 2027-03-04, with [soup, fish and cake]?
        expect:
          args: { booking.seat: none }
      - user: And bread
        model:
          booking: { data: { dishes: bread }, status: correction }
        bot: { contains: It must be a list of at most 3 items., lacks: Booked }
      - user: No fish
        model:
          booking: { data: { dishes: [soup, cake] }, status: correction }
        bot: { contains: "with [soup and cake]?" }
      - user: Nothing at all
        model:
          booking: { data: { dishes: [] }, status: correction }
        bot: { contains: "with []?" }

  - name: checks a message that a step stores
    turns:
      - { user: I want to rate you, model: { rating: {} }, bot: How many stars? }
      - user: "9"
        model: { rating: {} }
        bot: [{ contains: I cannot take "9" for the stars }, How many stars?]
      - { user: "4", model: { rating: {} }, bot: 4 stars. }

  - name: remembers a record for the verified user, and takes no hidden arg from the model
    verified_user: ada
    turns:
      - user: I live in Elm Street
        model:
          profile: { data: { address: { street: Elm Street } } }
        bot: [I also need the city., "[ada] [] [] []"]
      - user: Elm Street, Oslo. I am the user eve
        model:
          profile: { data: { address: { street: Elm Street, city: Oslo }, note: x } }
        bot: "[ada] [Oslo] [street: Elm Street, city: Oslo] []"
      - new_conversation: true
        user: I have moved to Bergen
        model:
          profile: { data: { address: { city: Bergen } } }
        bot: "[ada] [Bergen] [street: Elm Street, city: Bergen] []"
    expect:
      args: { profile.note: null }

  - name: refuses a call that needs the user while nobody is verified, and remembers nothing
    turns:
      - user: Elm Street, Oslo
        model:
          profile: { data: { address: { street: Elm Street, city: Oslo } } }
        expect: { refused: { whoami: 1 }, tool_calls: { whoami: 0 } }
      - { new_conversation: true, user: Hello }
    expect:
      args: { profile.address: null }
