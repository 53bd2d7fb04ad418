from codework_protocol import files as wire
from codework_protocol import methods, searches
from codework_protocol.base import Nothing

from ...sandboxes.service.files import Files
from ..call import Call, handles


class FileHandlers:
    def __init__(self, files: Files) -> None:
        self._files = files

    @handles(methods.FS_WRITE)
    async def write(self, call: Call, params: wire.WriteFile) -> wire.Written:
        return await self._files.write(params)

    @handles(methods.FS_READ)
    async def read(self, call: Call, params: wire.ReadFile) -> wire.FileContent:
        return await self._files.read(params)

    @handles(methods.FS_EDIT)
    async def edit(self, call: Call, params: wire.EditFile) -> wire.Edited:
        return await self._files.edit(params)

    @handles(methods.FS_LIST)
    async def page(self, call: Call, params: wire.ListFiles) -> wire.EntryPage:
        return await self._files.page(params)

    @handles(methods.FS_GLOB)
    async def glob(self, call: Call, params: searches.GlobFiles) -> searches.GlobPage:
        return await self._files.glob(params)

    @handles(methods.FS_SEARCH)
    async def search(self, call: Call, params: searches.SearchFiles) -> searches.MatchPage:
        return await self._files.search(params)

    @handles(methods.FS_STAT)
    async def stat(self, call: Call, params: wire.StatFile) -> wire.Entry:
        return await self._files.stat(params)

    @handles(methods.FS_MKDIR)
    async def mkdir(self, call: Call, params: wire.PathRef) -> Nothing:
        await self._files.mkdir(params)
        return Nothing()

    @handles(methods.FS_REMOVE)
    async def remove(self, call: Call, params: wire.RemovePath) -> Nothing:
        await self._files.remove(params)
        return Nothing()

    @handles(methods.FS_MOVE)
    async def move(self, call: Call, params: wire.MovePath) -> Nothing:
        await self._files.move(params)
        return Nothing()

    @handles(methods.FS_IMPORT)
    async def unpack(self, call: Call, params: wire.ImportArchive) -> wire.Imported:
        return await self._files.unpack(params)

    @handles(methods.FS_EXPORT)
    async def pack(self, call: Call, params: wire.ExportArchive) -> wire.Exported:
        return await self._files.pack(params)
