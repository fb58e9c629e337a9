x-read-out: &read-out [The fee is 5., Send $ 50 to Bob?]
x-at-read-out: &at-read-out
  - user: Pay Bob 50, my code is 4826
    model: { transfer: { data: { payee: Bob, amount: 50 } }, sign_in: { data: { code: "4826" } } }
    bot: *read-out
    expect: { model_calls: 1 }
x-yes: &yes { user: "Yes", model: { transfer: {} }, bot: Sent., expect: { model_calls: 1 } }
x-fee: &fee { contains: It is free. }
x-lose-card: &lose-card
  user: I lost card 7314
  model: { lost_card: { data: { card: "7314" } } }
  bot: &blocked Card 7314 is blocked. Did anyone else use it?

defaults:
  real_tools: [check_code, quote, send, block, open_case, add]

tests:
  - name: a side question is answered, and the question is read out again
    also_under: all
    turns:
      - *at-read-out
      - user: Is there a fee for that?
        model: { help: It is free. }
        bot: [*fee, The fee is 5., Send $ 50 to Bob?]
        expect: { model_calls: 1 }
      - user: What is my balance?
        model: { balance: {} }
        bot: [You have $900., The fee is 5., Send $ 50 to Bob?]
        expect: { model_calls: 1 }
      - { user: Back to my transfer, model: { transfer: { status: neither } }, bot: *read-out }
      - *yes
    expect: { tool_calls: { send: [{ payee: Bob, amount: 50 }] } }

  - name: doubt, why and a hypothetical take no branch, whatever else the model says
    also_under: all
    turns:
      - *lose-card
      - user: I don't know, how would I tell?
        model: { lost_card: { status: neither, bot: Look at your payments., holds: "Yes" } }
        bot: [Look at your payments., *blocked]
      - { user: Purple monkey, bot: [{ contains: can't help }, *blocked] }
      - { user: "No", model: { lost_card: {} }, bot: Good. }
      - { user: What would happen if I block my card?, model: { main: It would stop. }, bot: It would stop. }
    expect: { tool_calls: { block: 1 } }

  - name: a yes that changes a value is no yes, and the checks run again
    also_under: all
    turns:
      - *at-read-out
      - user: Yes, but make it 60
        model: { transfer: { data: { amount: 60 }, holds: "Yes" } }
        bot: [The fee is 6., Send $ 60 to Bob?]
        expect: { model_calls: 1 }
      - user: To Ann, I mean
        model: { transfer: { status: correction, data: { payee: Ann } } }
        bot: [The fee is 6., Send $ 60 to Ann?]
      - user: The amount is wrong
        model: { transfer: { status: correction, bot: What should it be? } }
        bot: What should it be?
      - { user: "Yes", model: { transfer: {} }, bot: [The fee is 6., Send $ 60 to Ann?] }
      - { user: "900", model: { transfer: { status: correction, data: { amount: 900 } } }, bot: That is too much. }
    expect: { tool_calls: { send: 0, check_code: 1 } }

  - name: a value that was not read out is not sent, whatever the model calls the message
    turns:
      - *at-read-out
      - user: Yes, and 400 to Ann
        model: { transfer: { status: another, data: { payee: Ann, amount: 400 }, holds: "Yes" } }
        bot: [The fee is 40., Send $ 400 to Ann?]
      - { user: The amount is wrong, model: { transfer: { status: correction, bot: What should it be? } } }
      - { user: "60", model: { transfer: { data: { amount: 60 } } }, bot: [The fee is 6., Send $ 60 to Ann?] }
      - *yes
    expect: { tool_calls: { send: [{ payee: Ann, amount: 60 }] } }

  - name: a task that signed the customer in does so again, after a detour that signed them out
    turns:
      - *at-read-out
      - user: Let my son use this
        model: { switch: {} }
        bot: [Signed out., Your code?]
    expect: { tool_calls: { send: 0 } }

  - name: a correction undoes what was set, keeps other answers, and repeats no action
    turns:
      - { user: Write to Atlantis, model: { letter: { data: { town: Atlantis } } }, bot: Which street? }
      - { user: Kelp Road, model: { letter: {} }, bot: "Post to Kelp Road, Atlantis? submarine" }
      - user: No, Oslo
        model: { letter: { status: correction, data: { town: Oslo } } }
        bot: "Post to Kelp Road, Oslo? "
      - user: No, Rome
        model: { letter: { status: correction, data: { town: Rome } } }
        bot: "Post to Kelp Road, Rome? "
      - { user: "Yes", model: { letter: {} }, bot: Posted. }
    expect: { tool_calls: { open_case: 1 } }

  - name: a value that has been acted on cannot be corrected
    turns:
      - *lose-card
      - user: Sorry, it was 9999
        model: { lost_card: { status: correction, data: { card: "9999" } } }
        bot: [{ contains: too late }, *blocked]
    expect: { tool_calls: { block: 1 }, args: { lost_card.card: "7314" } }

  - name: steps that look for a change themselves still get it
    turns:
      - { user: Top up 10, model: { topup: { data: { sum: 10 } } }, bot: Top up 10? }
      - { user: "Yes, but 20", model: { topup: { data: { sum: 20 }, holds: "Yes" } }, bot: Top up 20? }

  - name: a correction replaces an item, and another adds one
    turns:
      - { user: A red one, model: { basket: { data: { item: red } } }, bot: You have red. More? }
      - user: No wait, blue
        model: { basket: { status: correction, data: { item: blue } } }
        bot: You have blue. More?
      - user: And a green one
        model: { basket: { status: another, data: { item: green }, holds: "Yes" } }
        bot: You have blue+green. More?
      - user: Make that one pink
        model: { basket: { status: correction, data: { item: pink } } }
        bot: You have blue+pink. More?

  - name: corrections give no more guesses than the tries allow
    turns:
      - { user: Open with 1, model: { safe: { data: { pin: 1 } } }, bot: Wrong. Again? }
      - { user: I meant 2, model: { safe: { status: correction, data: { pin: 2 } } }, bot: Wrong. Again? }
      - { user: I meant 42, model: { safe: { status: correction, data: { pin: 42 } } }, bot: [{ contains: too late }, Wrong. Again?] }
      - { user: "42", model: { safe: { data: { pin: 42 } } }, bot: Locked. }

  - name: a cancelled flow starts fresh
    turns:
      - *at-read-out
      - { user: Forget it, model: { transfer: { status: quit } }, bot: { contains: I have stopped } }
      - { user: A payment, model: { transfer: {} }, bot: To whom? }
    expect: { tool_calls: { send: 0 } }

  - name: a finished flow starts fresh
    turns:
      - *at-read-out
      - *yes
      - { user: Pay Ann, model: { transfer: { data: { payee: Ann } } }, bot: How much? }

  - name: after a long detour the question is asked again
    also_under: all
    turns:
      - *at-read-out
      - &loan { user: First a loan, model: { loans: For how long? }, bot: For how long? }
      - user: Two years
        model: { loans: { bot: Noted., status: complete } }
        bot: [Noted., { contains: Back to }, The fee is 5., Send $ 50 to Bob?]
      - *loan
      - user: "Yes, back to the transfer"
        model: { loans: { status: quit }, transfer: { holds: "Yes" } }
        bot: *read-out
      - *loan
      - user: Drop the transfer
        model: { loans: { status: paused }, transfer: { status: quit } }
        bot: [{ contains: I have stopped }, For how long?]
      - { user: A year, model: { loans: { bot: Noted., status: complete } }, bot: Noted. }
    expect: { tool_calls: { send: 0 } }

  - name: a step that a detour has done is not asked for again
    turns:
      - { user: Pay Bob 50, model: { transfer: { data: { payee: Bob, amount: 50 } } }, bot: Your code? }
      - { user: First my balance, model: { balance: {} }, bot: Your code? }
      - user: "4826"
        model: { sign_in: { data: { code: "4826" } } }
        bot: [You have $900., { contains: Back to }, The fee is 5., Send $ 50 to Bob?]

  - name: two requests are both served now, and the question comes last
    also_under: all
    turns:
      - user: Pay Bob, and is there a fee?
        model: { transfer: { data: { payee: Bob } }, help: It is free. }
        bot: [*fee, Your code?]
        expect: { model_calls: 1 }
      - user: 4826, and my balance too
        model: { sign_in: { data: { code: "4826" } }, balance: {} }
        bot: [You have $900., How much?]

  - name: of two requests that both ask, the second asks when the first has ended
    also_under: all
    turns:
      - user: Write to Oslo, and a loan
        model: { letter: { data: { town: Oslo } }, loans: For how long? }
        bot: [I will come to your other request after this one., Which street?]
      - { user: Elm Road, model: { letter: {} } }
      - { user: "/click: No", bot: [{ contains: Back to }, For how long?] }

  - name: a yes after a reminder confirms nothing
    turns:
      - *at-read-out
      - { wait: 1m, bot: Still there? }
      - { user: "Yes", model: { transfer: {} }, bot: *read-out }
      - *yes

  - name: with nobody to hand over to, the question is asked again
    turns:
      - *at-read-out
      - user: Get me a human
        model: { main: { status: person } }
        bot: [{ contains: nobody to pass you to }, The fee is 5., Send $ 50 to Bob?]

  - name: a cleared arg and a closed conversation are gone for the model
    turns:
      - *at-read-out
      - user: Why?
        model: { transfer: { status: neither } }
        expect: { requests: { transfer: { messages: { contains: ["Pay Bob 50, my code is [hidden]"] }, system: { contains: "[hidden] stands for" } } } }
      - { user: Bye, model: { main: { status: exit } }, bot: Signed out., expect: { closed: true } }
      - user: A payment
        model: { transfer: {} }
        bot: Your code?
        expect: { requests: { main: { messages: [A payment] } } }
      - { user: "4826", model: { sign_in: { data: { code: "4826" } } }, bot: To whom? }

  - name: scripted lines follow the user's language, with their values kept
    turns:
      - *at-read-out
      - user: No entiendo
        model:
          transfer: { status: neither }
          translation:
            language: es
            lines: { The fee is 5.: La comisión es 5., Send $ 50 to Bob?: ¿Envío $ 50 a Bob? }
        bot: &spanish [La comisión es 5., ¿Envío $ 50 a Bob?]
        expect: { model_calls: 2 }
      - { user: ¿Cómo?, model: { transfer: { status: neither } }, bot: *spanish, expect: { model_calls: 1 } }
      - user: Mejor 60, a Ann
        model: { transfer: { status: correction, data: { amount: 60, payee: Ann } } }
        bot: [La comisión es 6., ¿Envío $ 60 a Ann?]
        expect: { model_calls: 1 }
      - user: English, please
        model: { transfer: { status: neither }, translation: { language: same } }
        expect: { model_calls: 1 }

  - name: a translation that alters a value is not sent, and lines are translated before they are needed
    turns:
      - *at-read-out
      - user: No entiendo
        model:
          transfer: { status: neither }
          translation:
            language: es
            lines:
              The fee is 5.: La comisión es 7.
              Send $ 50 to Bob?: ¿Envío $ 50 a Roberto?
              Sent.: Enviado.
              Card {1} is blocked. Did anyone else use it?: La {1} está bloqueada. ¿La usó alguien?
        bot: *read-out
      - { user: Sí, model: { transfer: { holds: "Yes" } }, bot: Enviado., expect: { model_calls: 1 } }
      - { <<: *lose-card, bot: La 7314 está bloqueada. ¿La usó alguien?, expect: { model_calls: 1 } }

  - name: a finished request is not run again to change it, even if the model lists it
    also_under: all
    turns:
      - *lose-card
      - { user: "No", model: { lost_card: {} }, bot: Good. }
      - user: Sorry, it was 9999
        model: { main: { status: amend }, lost_card: { data: { card: "9999" } } }
        bot: [{ contains: Your earlier request stands }]
    expect: { tool_calls: { block: 1 } }
