"""Real ids and secrets for the fuzzer, got from the Companion as its clients would get them."""

from urllib.parse import parse_qsl, urlsplit

import httpx2

from generated.scopes import DESCRIPTIONS
from handlers.core import users
from handlers.core.access.tokens import create_owner
from handlers.core.accounts.sign_ins import Browser, create_link_code
from handlers.surfaces.pages.cookies import SIGN_IN
from tests.companion.support.accounts import CALLBACK, CHALLENGE, VERIFIER, Passkey

ORIGIN = "http://localhost"
USER = "tester"
VIEW = {"nodes": [{"type": "button", "label": "Wave", "action": "wave"}]}


class RealValues:
    def __init__(self, companion, app, credential):
        self.cookie = None
        """The last that was made, to which the pages' `csrf` must belong."""
        self._credential = credential
        self._companion = companion
        self._http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url=ORIGIN)

    async def __call__(self, major, operation):
        if major == "v1":
            return await self._for_rest(operation)
        if major == "oauth" and operation != "registerClient":
            return await self._grant()
        if major == "pages":
            return {"csrf": await self._csrf(self.cookie), **await self._for_pages(operation)}
        return None

    async def _for_rest(self, operation):
        match operation:
            case "sendToolResult":
                tool = {"name": "wave", "description": "Waves.", "parameters": {"type": "object"}}
                session, answer = await self._turn(tools=[tool])
                return {"sessionId": session, "callId": answer["calls"][0]["id"]}
            case "sendUiAction":
                session, answer = await self._turn()
                view = answer["views"][0]["id"]
                return {"sessionId": session, "view": view, "action": "wave", "values": {}}
            case "resolveConfirmation":
                session, answer = await self._turn()
                return {"sessionId": session, "id": answer["confirmations"][0]["id"]}
            case "createProof":
                return {"owner": (await self._friend()).subject}
            case "pairVisitor":
                visit = await self._post("/session", visitor={"id": "visitor"})
                return {"sessionId": visit["session"], "proof": await self._proof(visit)}
            case "endFriendship":
                visit = await self._post("/session", visitor={"id": "visitor"})
                path, proof = f"/session/{visit['session']}/pair", await self._proof(visit)
                return {"friendId": (await self._post(path, proof=proof))["friend"]["id"]}
            case "deleteVisitorNote":
                session, _ = await self._turn(visitor={"id": "visitor"})
                await self._post(f"/session/{session}/end")
                caller = await self._companion.tokens.authenticate(await self._token())
                [note] = await self._companion.visitor_notes.of(caller, None, 1, 0)
                return {"noteId": note.id}
            case "getDocument" | "deleteDocument":
                added = await self._post("/knowledge", title="Tides", text="Low at noon.")
                return {"documentId": added["document"]["id"]}
            case "connectCall":
                session = (await self._post("/session", modalities=["text", "call"]))["session"]
                call = await self._post(f"/session/{session}/call")
                return {"sessionId": session, "callGen": call["callGen"], "sdp": "v=0"}
        return {}

    async def _for_pages(self, operation):
        match operation:
            case "authorize" | "consent":
                return await self._authorization()
            case "signInByLink":
                return {"code": await create_link_code(self._companion.database, "newcomer")}
            case "dropKey" | "askToDropKey":
                return {"id": (await self._post("/keys", name="Dropped"))["key"]["id"]}
            case "addPasskey" if await self._signed_in(self.cookie):
                options = await self._press("/account/passkeys/challenge", self.cookie)
                return {"credential": Passkey(ORIGIN).create(options)}
            case "signInByPasskey":
                options = (await self._http.post("/account/sign-in/challenge")).json()
                return {"credential": (await self._passkey()).get(options)}
            case "showApproval" | "decideApproval" | "challengeApproval":
                await self._passkey()
                return {"id": (await self._turn())[1]["confirmations"][0]["id"]}
        return {}

    async def _friend(self):
        token = await create_owner(self._companion.database, "friend", [])
        return await self._companion.tokens.authenticate(token)

    async def _proof(self, visit):
        return (await self._companion.friends.prove(await self._friend(), visit["owner"])).secret

    async def _token(self):
        return await self._credential("token", DESCRIPTIONS)

    async def _post(self, path, **body):
        headers = {"Authorization": f"Bearer {await self._token()}"}
        response = await self._http.post(f"/api/v1/companion{path}", json=body, headers=headers)
        return response.raise_for_status().json()

    async def _turn(self, **hello):
        session = (await self._post("/session", **hello))["session"]
        return session, await self._post(f"/session/{session}/input", text="Hello")

    async def sign_in(self, is_secure=False):
        """Not by a link, which would end the user's other sign-ins."""
        async with self._companion.database.write() as tx:
            user_id = await users.ensure(tx, USER)
        return await self._companion.sign_ins.start(user_id, Browser("", is_secure))

    async def _signed_in(self, cookie):
        authenticate = self._companion.sign_ins.authenticate
        return cookie and (await authenticate(cookie) or await authenticate(cookie, is_secure=True))

    async def _csrf(self, cookie):
        user = await self._signed_in(cookie)
        return user.csrf if user else "stale"

    async def _press(self, path, cookie, **body):
        headers = {"Cookie": "; ".join(f"{name}={cookie}" for name in SIGN_IN.values())}
        body["csrf"] = await self._csrf(cookie)
        return (await self._http.post(path, json=body, headers=headers)).raise_for_status().json()

    async def _passkey(self):
        passkey, cookie = Passkey(ORIGIN), await self.sign_in()
        options = await self._press("/account/passkeys/challenge", cookie)
        await self._press("/account/passkeys", cookie, credential=passkey.create(options))
        return passkey

    async def _authorization(self):
        client = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        registered = await self._http.post("/oauth/register", json=client)
        return {
            "response_type": "code",
            "client_id": registered.json()["client_id"],
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
        }

    async def _grant(self):
        query, cookie = await self._authorization(), await self.sign_in()
        consent = await self._http.post(
            "/oauth/authorize",
            params=query,
            data={"csrf": await self._csrf(cookie), "decision": "allow", "scope": ["chat"]},
            headers={"Cookie": f"companion_sign_in={cookie}"},
        )
        code = dict(parse_qsl(urlsplit(consent.headers["Location"]).query))["code"]
        return {
            **query,
            "grant_type": "authorization_code",
            "code": code,
            "code_verifier": VERIFIER,
        }
