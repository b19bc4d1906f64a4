from typing import final

@final
class GraphBuilder: ...
