"""The routes for signing in, users and tokens."""

from django.urls import path

from review.people import api, pages, sign_in
from review.people.sign_on import views as sign_on

urlpatterns = [
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-in/provider/", sign_on.begin, name="sign-on"),
    path("sign-in/callback/", sign_on.callback, name="sign-on-callback"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("me/", pages.profile, name="profile"),
    path("people/", pages.people, name="people"),
    path("people/<id:pk>/", pages.person, name="person"),
    path("tokens/", pages.tokens, name="tokens"),
    path("api/v1/me/", api.Me.as_view(), name="api-me"),
    path("api/v1/people/", api.People.as_view(), name="api-people"),
    path("api/v1/people/<id:pk>/", api.Person.as_view(), name="api-person"),
    path("api/v1/tokens/", api.Tokens.as_view(), name="api-tokens"),
    path("api/v1/tokens/<id:pk>/", api.OneToken.as_view(), name="api-token"),
]
