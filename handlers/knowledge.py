from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import knowledge as api
from handlers.core.callers import Caller
from handlers.core.memory.knowledge import Document, Knowledge, Passage


@dataclass
class KnowledgeHandlers(api.KnowledgeApi[Caller]):
    knowledge: Knowledge

    @override
    async def search_knowledge(
        self, request: api.SearchKnowledgeRequest, context: Context[Caller]
    ) -> models.DocumentList:
        caller, page = context.principal, (request.limit, request.offset)
        if request.q.strip():
            passages = await self.knowledge.search(caller, request.q, *page)
            documents = [*dict.fromkeys(passage.document for passage in passages)]
        else:
            passages, documents = [], await self.knowledge.of(caller, *page)
        return models.DocumentList(
            documents=[*map(_document, documents)], passages=[*map(_passage, passages)]
        )

    @override
    async def add_document(
        self, request: api.AddDocumentRequest, context: Context[Caller]
    ) -> models.StoredDocument:
        document = await self.knowledge.add(
            context.principal, request.body.title, request.body.text
        )
        return models.StoredDocument(document=_document(document))

    @override
    async def get_document(
        self, request: api.GetDocumentRequest, context: Context[Caller]
    ) -> models.DocumentText:
        document, text = await self.knowledge.read(context.principal, request.document_id)
        return models.DocumentText(document=_document(document), text=text)

    @override
    async def delete_document(
        self, request: api.DeleteDocumentRequest, context: Context[Caller]
    ) -> models.Done:
        await self.knowledge.delete(context.principal, request.document_id)
        return models.Done()


def _document(document: Document) -> models.Document:
    return models.Document(
        id=document.id,
        title=document.title,
        characters=document.characters,
        created_at=document.created_at,
    )


def _passage(passage: Passage) -> models.Passage:
    document = passage.document
    return models.Passage(document_id=document.id, title=document.title, text=passage.text)
