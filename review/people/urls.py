from django.contrib.auth.views import LogoutView
from django.urls import path

from review.people import api, pages
from review.people.sign_in import SignIn

urlpatterns = [
    path("sign-in/", SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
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
