Wallet:
  type: object
  required: [ok, balance, address, entries]
  properties:
    ok: {$ref: ../../common.yaml#/Ok}
    balance: {$ref: "#/Balance"}
    address: {type: string, description: What others pay this wallet at. It never changes.}
    entries:
      type: array
      description: Newest first.
      items: {$ref: "#/WalletEntry"}
WalletEntry:
  type: object
  required: [id, kind, amount, balance, createdAt]
  properties:
    id: {type: string, description: A payment has the id of the confirmation that approved it.}
    kind: {type: string, x-extensible-enum: [deposit, payment]}
    amount:
      type: integer
      description: In minor units, and negative if the money left this wallet.
      minimum: -9007199254740991
      maximum: 9007199254740991
    balance: {$ref: "#/Balance", description: What the wallet held after this entry.}
    counterparty: {type: string, description: The other wallet's address. A deposit has none.}
    createdAt: {$ref: ../../common.yaml#/Timestamp}
Balance:
  type: integer
  description: In minor units.
  minimum: 0
  maximum: 9007199254740991
