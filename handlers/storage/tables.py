"""The tables. Times are Unix milliseconds. A change here needs a migration."""

import json
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    TypeDecorator,
    UniqueConstraint,
    false,
)

metadata = MetaData()


class Text(TypeDecorator[str]):
    """Stored with JSON's escapes, because PostgreSQL cannot hold a NUL character."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and json.dumps(value, ensure_ascii=False)[1:-1]

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and json.loads(f'"{value}"')


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _part_of(name: str, parent: str, **options: Any) -> Column[Any]:
    return Column(name, Text, ForeignKey(parent, ondelete="CASCADE"), nullable=False, **options)


agents = Table(
    "agents",
    metadata,
    _key("id"),
    _required("name", unique=True),
    _required("persona"),
    _required("scopes", JSON),
    Column("secret_digest", Text, unique=True),
)

users = Table(
    "users",
    metadata,
    _key("id"),
    # Empty for a first-party user, and the agent's id for a platform's.
    _required("realm"),
    _required("name"),
    UniqueConstraint("realm", "name"),
)

tokens = Table(
    "tokens",
    metadata,
    _key("id"),
    _required("digest", unique=True),
    _part_of("user_id", "users.id", index=True),
    _required("app"),
    _required("kind"),
    _required("name"),
    _required("scopes", JSON),
    _required("modalities", JSON),
    _required("created_at", BigInteger),
    Column("expires_at", BigInteger, index=True),
    # Its last characters, for telling keys apart.
    Column("suffix", Text),
    # The token that made this key, and with which it ends.
    Column("made_by", Text),
    # Only a signed key has it. Checking a signature takes the secret itself, not a digest.
    Column("signing_secret", Text),
    # Only an OAuth token has these.
    Column("grant_id", Text, index=True),
    Column("audiences", JSON),
)

clients = Table(
    "clients",
    metadata,
    _key("id"),
    Column("secret_digest", Text),
    _required("registration", JSON),
    # Null once a user has allowed it.
    Column("expires_at", BigInteger, index=True),
)

grants = Table(
    "grants",
    metadata,
    _key("id"),
    _part_of("user_id", "users.id", index=True),
    _part_of("client_id", "clients.id", index=True),
    _required("scopes", JSON),
    _required("audiences", JSON),
    _required("redirect_uri"),
    _required("code_digest", unique=True),
    _required("code_challenge"),
    _required("is_redeemed", Boolean, default=False),
    Column("family_digest", Text, unique=True),
    Column("refresh_digest", Text),
    _required("expires_at", BigInteger, index=True),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    _key("digest"),
    _part_of("user_id", "users.id", index=True),
    _required("browser", server_default=""),
    _required("is_secure", Boolean, server_default=false()),
    _required("created_at", BigInteger, index=True),
)

tickets = Table(
    "tickets",
    metadata,
    _key("digest"),
    _required("purpose"),
    Column("user_id", Text, ForeignKey("users.id", ondelete="CASCADE")),
    _required("expires_at", BigInteger, index=True),
)

passkeys = Table(
    "passkeys",
    metadata,
    _key("id"),
    _part_of("user_id", "users.id", index=True),
    _required("credential_id", unique=True),
    _required("public_key"),
    _required("sign_count", BigInteger),
    _required("created_at", BigInteger),
)

address_counters = Table(
    "address_counters",
    metadata,
    _key("address"),
    _key("meter"),
    _required("used", BigInteger),
    _required("resets_at", BigInteger, index=True),
)

counters = Table(
    "counters",
    metadata,
    _part_of("user_id", "users.id", primary_key=True),
    _key("meter"),
    _required("used", BigInteger),
    _required("resets_at", BigInteger),
)

sessions = Table(
    "sessions",
    metadata,
    _key("id"),
    _part_of("user_id", "users.id", index=True),
    _required("app"),
    _required("hello", JSON),
    _required("world", JSON, default=[]),
    _required("last_seq", BigInteger, default=0),
    _required("consolidated_seq", BigInteger, default=0),
    _required("reacted_at", BigInteger, default=0),
    _required("active_at", BigInteger, index=True),
    # A `Visit`, or null in the owner's own session.
    Column("visiting", JSON(none_as_null=True)),
)

# Apart from the session's row, which is rewritten on every change and so must stay small.
session_tools = Table(
    "session_tools",
    metadata,
    _part_of("session_id", "sessions.id", primary_key=True),
    _required("tools", JSON),
)

events = Table(
    "events",
    metadata,
    _part_of("session_id", "sessions.id", primary_key=True),
    _key("seq", BigInteger),
    _required("envelope", JSON),
    _required("created_at", BigInteger, index=True),
)

exchanges = Table(
    "exchanges",
    metadata,
    _part_of("session_id", "sessions.id", primary_key=True),
    _key("seq", BigInteger),
    _required("said"),
    _required("replied"),
    _required("created_at", BigInteger, index=True),
)

turns = Table(
    "turns",
    metadata,
    _part_of("session_id", "sessions.id", primary_key=True),
    _key("id"),
    _required("state"),
    _required("lease"),
    _required("lease_until", BigInteger),
    _required("started_at", BigInteger, index=True),
    Column("progress", JSON),
    Column("answer", JSON),
    Index("ix_turns_session_state", "session_id", "state"),
    Index("ix_turns_state_lease", "state", "lease_until"),
)

tool_calls = Table(
    "tool_calls",
    metadata,
    _key("id"),
    _required("session_id"),
    _required("turn_id"),
    _required("position", Integer),
    _required("name"),
    _required("args"),
    _required("is_answered", Boolean, default=False),
    ForeignKeyConstraint(
        ["session_id", "turn_id"], ["turns.session_id", "turns.id"], ondelete="CASCADE"
    ),
    Index("ix_tool_calls_turn", "session_id", "turn_id"),
)

calls = Table(
    "calls",
    metadata,
    _part_of("session_id", "sessions.id", primary_key=True),
    _key("gen", BigInteger),
    _required("provider"),
    # Of the client that holds the audio.
    _required("token_id", server_default=""),
    # The provider's id for the call, if the server can join it.
    Column("line", Text),
    _required("ends_at", BigInteger),
    _required("news", JSON),
    _required("news_due_at", BigInteger),
    _required("tools", JSON),
    _required("lease"),
    _required("lease_until", BigInteger),
    Index("ix_calls_lease", "lease_until"),
)

replays = Table(
    "replays",
    metadata,
    _part_of("session_id", "sessions.id", primary_key=True),
    _key("digest"),
    _required("seen_at", BigInteger, index=True),
)

facts = Table(
    "facts",
    metadata,
    _key("id"),
    _required("shelf"),
    _required("namespace"),
    _required("digest"),
    _required("text"),
    _required("created_at", BigInteger),
    _required("user_id", index=True),
    _required("kind", server_default="other"),
    UniqueConstraint("shelf", "digest"),
    Index("ix_facts_shelf_age", "shelf", "created_at"),
)

fact_postings = Table(
    "fact_postings",
    metadata,
    _key("bucket", BigInteger),
    _part_of("fact_id", "facts.id", primary_key=True, index=True),
    _required("terms", String),
    sqlite_with_rowid=False,
)

documents = Table(
    "documents",
    metadata,
    _key("id"),
    _part_of("user_id", "users.id", index=True),
    _required("title"),
    _required("digest"),
    _required("characters", Integer),
    # False while its passages are being written or deleted.
    _required("is_whole", Boolean, default=False),
    _required("created_at", BigInteger),
    Index("ix_documents_unfinished", "is_whole", "created_at"),
)

passages = Table(
    "passages",
    metadata,
    _key("id"),
    _part_of("document_id", "documents.id", index=True),
    # The user's id.
    _required("shelf", index=True),
    _required("position", Integer),
    _required("text"),
)

passage_postings = Table(
    "passage_postings",
    metadata,
    _key("bucket", BigInteger),
    _part_of("passage_id", "passages.id", primary_key=True, index=True),
    _required("terms", String),
    sqlite_with_rowid=False,
)

consolidations = Table(
    "consolidations",
    metadata,
    _key("id"),
    _part_of("user_id", "users.id"),
    _required("app"),
    _required("transcript"),
    _required("created_at", BigInteger),
    _required("due_at", BigInteger, index=True),
    # Null in a job for the owner's memory.
    Column("visitor_id", Text),
    Column("visitor_name", Text),
)

visitor_notes = Table(
    "visitor_notes",
    metadata,
    _key("id"),
    _part_of("user_id", "users.id"),
    _required("app"),
    _required("visitor_id"),
    Column("visitor_name", Text),
    _required("text"),
    _required("created_at", BigInteger, index=True),
    Index("ix_visitor_notes_owner", "user_id", "id"),
    Index("ix_visitor_notes_visitor", "user_id", "visitor_id", "app", "id"),
)

# A friendship is two rows, one for each side.
friendships = Table(
    "friendships",
    metadata,
    _part_of("user_id", "users.id", primary_key=True),
    _part_of("friend_id", "users.id", primary_key=True),
    _required("created_at", BigInteger),
)

confirmations = Table(
    "confirmations",
    metadata,
    _key("id"),
    _part_of("session_id", "sessions.id", index=True),
    _part_of("user_id", "users.id", index=True),
    # Of the caller that asked. Once that token is revoked, the action is withdrawn.
    _required("token_id", server_default=""),
    _required("action"),
    _required("summary"),
    _required("args", JSON),
    _required("state"),
    # While pending, when it expires. Once approved, when its worker is taken for dead.
    _required("deadline", BigInteger),
    Index("ix_confirmations_state", "state", "deadline"),
)

notes = Table(
    "notes",
    metadata,
    _key("id"),
    _part_of("recipient_id", "users.id", index=True),
    _required("sender"),
    # The sender's, if it is not the recipient's.
    Column("platform", Text),
    _required("text"),
    _required("created_at", BigInteger),
)

wallets = Table(
    "wallets",
    metadata,
    _key("address"),
    # No cascade: money must not vanish with its owner.
    Column("user_id", Text, ForeignKey("users.id"), nullable=False, unique=True),
    _required("balance", BigInteger, default=0),
    _required("last_seq", BigInteger, default=0),
    CheckConstraint("balance >= 0", name="ck_wallets_balance"),
)

transfers = Table(
    "transfers",
    metadata,
    _key("id"),
    _required("created_at", BigInteger, index=True),
)

# A transfer has two, whose amounts sum to zero. They are deleted only with it, and so together.
ledger_entries = Table(
    "ledger_entries",
    metadata,
    _part_of("transfer_id", "transfers.id", primary_key=True),
    # A wallet's address, or the operator's account, from which deposits come.
    _key("account"),
    _required("counterparty"),
    _required("amount", BigInteger),
    # Only a wallet's entries have these: its number there, and the balance after it.
    Column("seq", BigInteger),
    Column("balance", BigInteger),
    UniqueConstraint("account", "seq"),
)

notices = Table(
    "notices",
    metadata,
    _key("id", Integer),
    _required("topic"),
)
