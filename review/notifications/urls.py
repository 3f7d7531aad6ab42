"""Routes for notifications: channels, subscriptions and messages."""

from django.urls import path

from review.notifications import channels_api, messages_api, pages, subscriptions_api

urlpatterns = [
    path("notifications/", pages.notifications, name="notifications"),
    path("notifications/channels/", pages.channels, name="channels"),
    path("notifications/channels/<id:pk>/", pages.channel, name="channel"),
    path("notifications/messages/", pages.messages, name="messages"),
    path("notifications/messages/<id:pk>/", pages.message, name="message"),
    path("api/v1/channels/", channels_api.Channels.as_view(), name="api-channels"),
    path("api/v1/channels/<id:pk>/", channels_api.OneChannel.as_view(), name="api-channel"),
    path("api/v1/channels/<id:pk>/test/", channels_api.Test.as_view(), name="api-channel-test"),
    path("api/v1/channels/<id:pk>/retry/", channels_api.Retry.as_view(), name="api-channel-retry"),
    path("api/v1/subscriptions/", subscriptions_api.Subscriptions.as_view(), name="api-subscriptions"),
    path("api/v1/subscriptions/<id:pk>/", subscriptions_api.OneSubscription.as_view(), name="api-subscription"),
    path("api/v1/messages/", messages_api.Messages.as_view(), name="api-messages"),
    path("api/v1/messages/<id:pk>/", messages_api.OneMessage.as_view(), name="api-message"),
    path("api/v1/messages/<id:pk>/changes/", messages_api.Changes.as_view(), name="api-message-changes"),
]
