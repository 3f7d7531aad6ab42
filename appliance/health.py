"""What a load balancer or an operator asks. No token is needed, so the answers hold no detail."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """The web server is alive, whatever the state of the databases."""
    return JsonResponse({"status": "ok"})
