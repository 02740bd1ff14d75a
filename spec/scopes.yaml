# yaml-language-server: $schema=../generated/editor/scopes.json
# Scopes are only ever added. A description is addressed to the user who grants the scope.
scopes:
  chat:
    default: true
    description: Talk to the companion in text.
  voice:
    default: true
    description: Turn text into speech, and speech into text.
  call:
    default: true
    description: Hold a live voice call.
  files:
    default: true
    description: Show the companion images.
  events.subscribe:
    default: true
    description: Receive a session's events.
  worldstate.write:
    default: true
    description: Tell the companion what is happening in the app.
  ui.render:
    description: Let the companion draw interface elements in the app.
  data.activity:
    description: See that the companion used data, but never the data.
  chat.instructions:
    description: Add the developer's own instructions to a turn.
  memory.read:app:
    default: true
    description: Read what the companion remembers from this app.
  memory.write:app:
    default: true
    description: Add to and delete what the companion remembers from this app.
  memory.read:core:
    sensitive: true
    description: Read the memory and the documents that all your apps share.
  memory.write:core:
    sensitive: true
    description: Add to and delete the memory and the documents that all your apps share.
  skills.execute:
    sensitive: true
    description: Run your skills, each time with your approval.
  wallet.read:
    description: See your wallet's balance, deposit address and payments.
  wallet.spend:
    sensitive: true
    description: Spend from your wallet, each time with your approval.
  social.message:
    sensitive: true
    description: Add and remove friends, read your messages, and send them with your approval.
  represent:
    sensitive: true
    description: Let the companion speak for you to visitors.
  expose:knowledge:
    sensitive: true
    description: Let your representative use your knowledge base.
  expose:facts:
    sensitive: true
    description: Let your representative share more than who you are and what you like.
  represent:pair:
    sensitive: true
    description: Let your representative make a visitor your friend, and see and remove your friends.
  represent:remember:
    sensitive: true
    description: Let your representative keep notes on visitors between visits.
  gateway:
    sensitive: true
    description: Call the operator's models directly, which uses up your turns.
